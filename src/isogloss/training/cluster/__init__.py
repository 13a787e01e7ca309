"""Training on a Dask cluster. Each worker keeps a part of the corpus and a replica of the model."""
