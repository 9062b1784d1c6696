# The paper budget, with the longest experiments cut to minutes on one large GPU.
extends: [paper]
overrides: []
