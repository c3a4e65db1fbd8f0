phase: {iron: {lattice: cI}, 2: {lattice: hP}, 3: }
material:
  - &grain {constituents: [{phase: iron, O: [1, 0, 0, 0]}]}
  - <<: *grain
  - constituents:
      - {phase: 2, v: 0.5, O: [0.6, 0.8, 0, 0]}
      - {phase: 3, v: 0.5, O: [0, 0, 1, 0]}
