"""The largest inputs that peakmix accepts. Each is set well above real use."""

MAX_COMPONENTS = 20
MAX_MODEL_LENGTH = 2_000
MAX_COUNT = 10**12
MAX_SPAN_YEARS = 1_000
MAX_GROUPS = 100_000
MAX_REPLICATES = 1_000_000
MAX_SIMULATED = 100_000_000
