# Made-up constants, with random latent coefficients. Those of bcc's kinds 21 and 22 are equal, since DAMASK
# swaps them for two pairs of systems.
homogenization:
  mixture:
    N_constituents: 6
    mechanical: {type: isostrain}

phase:
  gamma:
    lattice: cF
    rho: 8000.0
    mechanical:
      output: [F, P]
      elastic: {type: Hooke, C_11: 170.e+9, C_12: 120.e+9, C_44: 75.e+9, "C_11,T": -1.e+8, T_ref: 200}
      plastic:
        type: phenopowerlaw
        N_sl: [12]
        dot_gamma_0_sl: [0.001]
        n_sl: [10]
        xi_0_sl: [30.e+6]
        xi_inf_sl: [200.e+6]
        h_0_sl-sl: [900.e+6]
        a_sl: [1.5]
        h_sl-sl: [1, 2.5, 2.5, 1.6, 1.0, 0.4, 1.3]
  alpha:
    lattice: cI
    mechanical:
      output: [F, P]
      elastic: {type: Hooke, C_11: 230.e+9, C_12: 135.e+9, C_44: 115.e+9}
      plastic:
        type: phenopowerlaw
        N_sl: [12, 12]
        dot_gamma_0_sl: [0.001, 0.002]
        n_sl: [10, 8]
        xi_0_sl: [50.e+6, 55.e+6]
        xi_inf_sl: [200.e+6, 300.e+6]
        h_0_sl-sl: [900.e+6, 600.e+6]
        a_sl: [1, 2]
        h_sl-sl: [1, 1.3, 0.3, 0.3, 3.0, 2.0, 0.9, 1.4, 2.9, 2.7, 2.6, 1.3, 1.6, 2.1, 0.4, 1.8, 1.0, 2.7,
                  0.4, 2.1, 2.6, 2.6, 2.7, 2.6]
  epsilon:
    lattice: hP
    c/a: 1.59
    mechanical:
      output: [F, P]
      elastic: {type: Hooke, C_11: 160.e+9, C_12: 90.e+9, C_13: 70.e+9, C_33: 180.e+9, C_44: 45.e+9}
      plastic:
        type: phenopowerlaw
        N_sl: [3, 3, 0, 12]
        dot_gamma_0_sl: [0.001, 0.001, 0, 0.001]
        n_sl: [8, 8, 0, 8]
        xi_0_sl: [30.e+6, 20.e+6, 0, 60.e+6]
        xi_inf_sl: [150.e+6, 100.e+6, 0, 300.e+6]
        h_0_sl-sl: [600.e+6, 400.e+6, 0, 1200.e+6]
        a_sl: [2, 2, 0, 2]
        h_sl-sl: [1, 0.3, 2.2, 0.2, 1.6, 1.4, 0.8, 1.1, 2.5, 1.1, 0.6, 2.2, 1.5, 2.4, 0.9, 1.1, 2.4, 1.6,
                  1.6, 0.9, 0.2, 2.8, 0.4, 2.6, 1.2, 2.9, 1.3, 2.8, 1.8, 0.9, 2.3, 2.1, 2.1, 1.5, 0.8,
                  2.0, 0.5, 2.1, 2.0, 1.3, 2.4, 0.7, 1.3, 2.4, 1.3, 2.2]

material:
  - homogenization: mixture
    constituents:
      - {phase: gamma, v: 0.25, O: [0.379353082195, -0.549890793609, -0.508657636439, -0.543119473988]}
      - {phase: alpha, v: 0.125, O: [0.532419314744, -0.198552600569, -0.534657026377, -0.625498522973]}
      - {phase: epsilon, v: 0.125, O: [0.232346287847, -0.581976231198, -0.701830436355, 0.338751985161]}
      - {phase: gamma, v: 0.125, O: [0.908673415423, 0.244830854726, 0.005134112382, 0.338148070478]}
      - {phase: alpha, v: 0.125, O: [0.028320767665, -0.700911748837, 0.270618730286, 0.659307331431]}
      - {phase: epsilon, v: 0.25, O: [0.966718691182, 0.107772802683, 0.185400425928, -0.139523034608]}
