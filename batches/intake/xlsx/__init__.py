"""A streaming XLSX reader.

python-calamine holds a sheet as one dense grid, so that a single far-off cell can exhaust memory, and
openpyxl's read-only mode grows with every row. This reader keeps only the shared strings.
"""
