calibration_io_sources = files('curve_file.cpp', 'curve_quantities.cpp', 'fit_results.cpp', 'yield_results.cpp')
