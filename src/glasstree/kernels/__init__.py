"""All compiled code. Kernels check no index and allocate nothing: their callers do both."""
