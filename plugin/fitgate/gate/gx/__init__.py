"""The gate as a GX suite, and GX's results as findings. Importing any module here loads GX."""

import fitgate_expectations.gx  # noqa: F401  (registers the Expectations)
from fitgate.gate.gx.guard import protect_on_save

protect_on_save()
