# The paper budget, with the headline experiments cut down for one large GPU.
extends: [paper]
overrides: []
