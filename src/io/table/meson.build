table_sources = files('cells.cpp', 'number_table.cpp', 'table.cpp', 'table_header.cpp')
