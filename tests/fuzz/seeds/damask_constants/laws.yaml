# Made-up constants.
phase:
  a:
    lattice: cF
    mechanical:
      elastic: &hooke {type: Hooke, C_11: 2e11, C_12: 1e11, C_44: 8e10}
      plastic: {type: dislotwin, N_sl: [12], b_sl: [3e-10], rho_mob_0: [1e12], rho_dip_0: [1], v_0: [1], Q_sl: [2e-19],
                tau_0: [1e8], p_sl: [0.5], q_sl: [1.5], i_sl: [20], B: [0.01], D_a: 3, Q_cl: 3e-19, D: 1e-5,
                h_sl-sl: [0.1, 0.1, 0.6, 0.1, 0.1, 0.1, 0.1]}
  b:
    lattice: cI
    mechanical:
      elastic: *hooke
      plastic: {type: kinehardening, N_sl: [12], dot_gamma_0: [1e-3], n: [9], xi_0: [5e7], xi_inf: [2e7], h_0_xi: [5e8],
                h_inf_xi: [1e6], chi_inf: [3e7], h_0_chi: [9e8], h_inf_chi: [0], h_sl-sl: [1, 1, 1, 1, 1, 1, 1]}
  c:
    lattice: cF
    mechanical:
      elastic: *hooke
      plastic: {type: isotropic, dot_gamma_0: 1e-3, n: 5, M: 3, xi_0: 3e7, xi_inf: 6e7, h_0: 1e8, a: 2, h_ln: 1e6,
                c_1: 1, c_2: 2, c_3: 3, c_4: 4e6, dilatation: true}
