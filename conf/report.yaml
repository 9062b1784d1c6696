runs_dir: runs
style: slides  # or paper
footer: true  # the line under each figure that says what it rests on
name: null  # only this experiment's folder, and no page
