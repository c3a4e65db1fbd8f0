solver: {mechanical: spectral_basic}

loadstep:
  - boundary_conditions:
      mechanical:
        dot_F: [[1.e-3, 0, 0], [0, x, 0], [0, 0, x]]
        P: [[x, x, x], [x, 0, x], [x, x, 0]]
        R: [0, 0.6, 0.8, 40]
    discretization: {t: 30, N: 600}
    f_out: 200
  - boundary_conditions:
      mechanical:
        dot_F: [[x, 0, 0], [0, x, 0], [0, 0, x]]
        P: [[20.e+6, x, x], [x, 0, x], [x, x, 0]]
        R: [0, 0.6, 0.8, 40]
    discretization: {t: 4, N: 40}
    f_out: 20
  - boundary_conditions:
      mechanical:
        dot_F: [[x, 0, 0], [0, x, 0], [0, 0, x]]
        dot_P: [[-20.e+6, x, x], [x, 0, x], [x, x, 0]]
        R: [0, 0.6, 0.8, 40]
    discretization: {t: 4, N: 40}
    f_out: 20
  - boundary_conditions:
      mechanical:
        F: [[1, 0.02, 0], [0, 1, 0], [0, 0, 1]]
        R: [0, 0.6, 0.8, 40]
    discretization: {t: 30, N: 600}
    f_out: 300
  - boundary_conditions:
      mechanical:
        L: [[0, 0, 0], [0, 0, 1.e-3], [0, 0, 0]]
        R: [0, 0.6, 0.8, 40]
    discretization: {t: 20, N: 400, r: 1.005}
    f_out: 200
