"""CSV, TSV and Parquet files and workbooks as plain tables, which become a SQLite database."""
