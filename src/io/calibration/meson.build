calibration_io_sources = []
