"""Ten times the usual length, subjects and questions: `python -m benchmarks.scale`."""
