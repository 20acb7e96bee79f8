# DQN with n-step returns, on one small network that all stations share.
method: dqn
state: stations           # stations: features of each; textbook: the assignment matrix
network:
  kind: local             # local, shared or flat
  hidden: [64, 64]
  activation: silu        # silu, relu, leaky_relu, tanh or sigmoid
  norm: none              # none, batch or layer

steps: 2000000            # default of train.steps on a line of up to six components
plant_share: 0.3          # the most of those that a plant's line gets, whose test takes longer
lines: 256                # simulated side by side
update_every: 2           # decisions of every line between two updates
episode_decisions: null   # null: an episode lasts a time, at least 1,500 cycles
horizon: 3000             # cycles over which a reward is discounted to 1/e; more if lives are long
shaping: true             # subtract the running profit rate, add the change in work in process
stretch: 8                # stations on which a much longer line learns first; null: none
stretch_share: 0.3        # of the work, spent there
grow: false               # above ten stations: more n_steps; fewer lines, smaller batch_size and lr

optimizer: soap           # soap, adam or sgd
lr: 0.004
lr_decay: true            # linearly to 0
max_grad_norm: 10

batch_size: 256
replay_size: 250000       # decisions
n_steps: 4                # decisions in a return
double: false             # Double DQN: one more pass of the network an update
tau: 0.03                 # of each soft update of the target network
target_update_every: 1    # updates
subtract_luck: true       # explain the noise of wear and shocks out of the targets
centre: true              # hold the mean Q-value at zero; evenly: on any line as on a plant's
epsilon: {start: 0.1, end: 0.005, share: 0.2}   # falls over this share of training
wait_share: 0.4           # of random actions, which wait or keep the plan
dawdlers: 0.125           # the share of lines on which maintenance explores by putting jobs off
dawdling: {chance: 0.7, share: 0.5}   # how often they do, and for what share of training
imitation: {start: 0.02, end: 0.0015, share: 0.15}   # the weight of doing as the best rule does
imitation_softness: 0.02  # its advice counts as followed once it leads by a few times this

entropy: 0                # reinforce only: the weight of the entropy bonus
