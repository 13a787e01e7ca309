"""Compile the kernel for a card that need not be here, and print as JSON what each variant came to.

python tests/gpu/compile_ahead.py CAPABILITY:VECTOR_SIZE:sg|mean|sum[:subwords]...
"""

import json
import re
import subprocess
import sys
import tempfile

import triton
from triton.backends.compiler import GPUTarget

from isogloss.training.gpu.kernel import sweep
from isogloss.training.gpu.schedule import kernel_constants

TYPES = {
    "*fp32": "matrix crowds losses",
    "*i64": "part_starts",
    "*i32": "parts text all_lows all_highs negatives",
    "i32": "length first_output tile shared",
    "fp32": "negative_weight input_stiffness output_stiffness first_rate last_rate",
}
SIGNATURE = {name: kind for kind, names in TYPES.items() for name in names.split()}


def compiled(capability, size, mode, subwords=""):
    stride = -(-int(size) // 16) * 16
    constants = kernel_constants(stride, int(size), subwords=bool(subwords), skipgram=mode == "sg", mean=mode != "sum")
    signature = {name: SIGNATURE.get(name, "constexpr") for name in sweep.arg_names}
    aligned = {(place,): [["tt.divisibility", 16]] for place, kind in enumerate(signature.values()) if "*" in kind}
    source = triton.compiler.ASTSource(sweep, signature, constants, aligned)
    kernel = triton.compile(source, target=GPUTarget("cuda", int(capability), 32))
    with tempfile.NamedTemporaryFile() as file:
        file.write(kernel.asm["cubin"])
        file.flush()
        usage = subprocess.check_output([triton.knobs.nvidia.cuobjdump.path, "-res-usage", file.name], text=True)
    return {
        "registers": int(re.search(r"REG:(\d+)", usage)[1]) * 32 * kernel.metadata.num_warps,
        "spilled_bytes": int(re.search(r"STACK:(\d+)", usage)[1]),
        "shared_bytes": kernel.metadata.shared,
        "instructions": sorted(set(re.findall(r"\b(?:atom|red|mma|wgmma)\.[\w.]+", kernel.asm["ptx"]))),
    }


if __name__ == "__main__":
    print(json.dumps({variant: compiled(*variant.split(":")) for variant in sys.argv[1:]}))
