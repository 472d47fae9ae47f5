core_sources += files('mr-duckdb.c', 'mr-parquet-bare.c', 'mr-parquet-sheet.c', 'mr-parquet-writer.c')
