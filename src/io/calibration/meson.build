calibration_io_sources = files('number_table.cpp')
