"""Training on an NVIDIA GPU: PyTorch plans each step, and one Triton kernel carries it out."""
