"""The gate's checks, one to a file. `gate/pipeline.py` lists them in order."""
