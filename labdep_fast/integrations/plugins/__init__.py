"""Other tools put this folder on `sys.path`, where the adapters' own names would hide their libraries."""
