calibration_io_sources = files('number_table.cpp', 'result_folder.cpp', 'yield_results.cpp')
