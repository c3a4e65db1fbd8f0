loadstep:
  - boundary_conditions:
      mechanical: {L: [[1e-3, 0, 0], [0, x, 0], [0, 0, x]], P: [[x, x, x], [x, 1e6, x], [x, x, 0]]}
    discretization: {t: 30, N: 6, r: 2}
    f_out: 2
    f_restart: 4
