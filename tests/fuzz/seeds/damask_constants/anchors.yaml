homogenization: {one: {N_constituents: 1, mechanical: {type: pass}}}
phase:
  a: &metal
    lattice: cF
    mechanical:
      elastic: {type: Hooke, C_11: 170.e+9, C_12: 120.e+9, C_44: 75.e+9}
      plastic: {type: phenopowerlaw, N_sl: [12], N_tw: [0], dot_gamma_0_sl: 1e-3, n_sl: 10, xi_0_sl: 3e7,
                xi_inf_sl: 2e8, h_0_sl-sl: 9e8, a_sl: 1.5, h_sl-sl: [1, 1, 1, 1, 1, 1, 1]}
  b: {<<: *metal, lattice: cI, mechanical: {elastic: {type: Hooke, C_11: 2e11, C_12: 1e11, C_44: 1e11}}}
material:
  - &grain {homogenization: one, constituents: [{phase: a, O: [1, 0, 0, 0], V_e: [[1, 0, 0], [0, 1, 0], [0, 0, 1]]}]}
  - *grain
  - {homogenization: one, constituents: [{phase: b, v: 1, O: [0.6, 0.8, 0, 0]}]}
