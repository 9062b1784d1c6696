# The paper budget, with the headline experiments cut to minutes on one large GPU.
extends: [paper]
overrides: []
