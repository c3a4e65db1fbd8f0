solver: {mechanical: spectral_basic, thermal: spectral}
loadstep:
  - boundary_conditions:
      mechanical: {F_dot: [[1e-3, 0, 0], [0, x, 0], [0, 0, x]], P: [[x, x, x], [x, 0, x], [x, x, 0]]}
      thermal: {dot_T: 2, thermostat: shift}
    discretization: {t: 10, N: 4}
    f_out: 2
