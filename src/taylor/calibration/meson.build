calibration_dep = taylor_dep
