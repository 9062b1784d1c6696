# How long, where and in what precision a run trains.
_target_: regexp.training.trainer.Trainer
epochs: null  # null: enough for `steps`, and at least 10
steps: 2000
batch_size: 128  # null: the whole training set
loss: auto  # cross_entropy, squared, hinge or exponential
class_weight: none  # balanced: every class counts the same in the loss, however rare
schedule: constant  # linear, cosine, one_cycle or steps
milestones: [0.5, 0.75]  # for steps: the fractions of the run at which lr falls tenfold
warm_up: 0.0  # the fraction of the run over which lr first rises from zero
evaluations: 20  # points on each curve
init_from: null  # a run's id, or an earlier arm, whose weights this run starts from
precision: auto  # fp32, bf16 or fp64
device: auto  # cpu, cuda or mps
stack_size: null  # the most runs to train side by side; null: what is quickest
memory_gb: 1.0  # the most that a stack of several runs may take
checkpoint_seconds: 60
capture: true  # on CUDA, replay the step as a graph
compile: false  # and compile it first, which pays if training takes minutes
fuse: auto  # on a CPU, train small dense networks with a compiled kernel; auto: if there is enough work
