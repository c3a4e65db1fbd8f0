# Made-up constants.
phase:
  a:
    lattice: hP
    c/a: 1.6
    rho: 2000
    thermal: {C_p: 1000, "C_p,T": 0.1, T_ref: 300, K_11: 100, K_33: 100,
              source: [{type: dissipation, kappa: 0.9}, {type: externalheat, t: [0, 1], f: [1e6, 0]}]}
    mechanical:
      elastic: {type: Hooke, C_11: 6e10, C_12: 2e10, C_13: 2e10, C_33: 6e10, C_44: 2e10, "C_44,T^2": -1e3, T_ref: 300}
      eigen: [{type: thermalexpansion, Alpha_11: 2e-5, Alpha_33: 3e-5, "Alpha_33,T": 1e-9, T_ref: 300}]
      plastic: {type: phenopowerlaw, N_sl: [3, 3], N_tw: [6], dot_gamma_0_sl: [1e-3, 1e-3], n_sl: [8, 8], a_sl: [2, 2],
                xi_0_sl: [[1e7, 2e7, 3e7], 4e7], xi_inf_sl: [9e7, 9e7], h_0_sl-sl: [5e8, 0], h_sl-sl: [1, 1, 1, 1, 1, 1, 1, 1],
                c_1: [1, 1], c_2: [1, 1], f_sat_sl-tw: [1e7, 0], dot_gamma_0_tw: [1e-3], n_tw: [6], xi_0_tw: [4e7],
                h_0_tw-tw: [5e7], h_0_tw-sl: [1e8], c_3: [1], c_4: [1], h_tw-tw: [1, 2], h_sl-tw: [1, 1, 1, 1, 2],
                h_tw-sl: [1, 2, 1, 1, 1]}
  b:
    lattice: cI
    mechanical:
      elastic: {type: Hooke, C_11: 2e11, C_12: 1e11, C_44: 8e10}
      plastic: {type: phenopowerlaw, N_sl: [12], dot_gamma_0_sl: [1e-3], n_sl: [8], a_sl: [2], xi_0_sl: [5e7],
                xi_inf_sl: [9e7], h_0_sl-sl: [5e8], h_sl-sl: [1, 1, 1, 1, 1, 1, 1], a_non-Schmid: [[0.5, 0.1]]}
