"""The Open Inference Protocol, which KServe, Seldon and Triton clients speak."""
