"""Matplotlib charts of benchmarks and estimates. Each says where its times were measured, or that they were not."""
