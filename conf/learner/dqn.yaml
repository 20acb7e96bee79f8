# Double DQN with n-step returns, on one small network that all stations share.
method: dqn
state: stations           # stations: features of each; textbook: the assignment matrix
network:
  kind: shared            # shared or flat
  hidden: [32, 32]
  activation: relu        # relu, leaky_relu, tanh or sigmoid
  norm: none              # none, batch or layer

steps: 3500000            # default of train.steps on a line of up to ten stations
lines: 256                # simulated side by side
update_every: 2           # decisions of every line between two updates
episode_decisions: null   # null: an episode lasts a time, at least 1,500 cycles
horizon: 1000             # cycles over which a reward is discounted to 1/e; at least two lives
shaping: true             # subtract the running profit rate, add the change in work in process
grow: true                # from 8 stations on: hidden x 1.5, n_steps x 2.5, batch_size x 0.75;
                          # with agent.actions=moves: n_steps x 4

optimizer: adam           # adam or sgd
lr: 0.003
lr_decay: true            # linearly to 0
max_grad_norm: 10

batch_size: 256
replay_size: 250000       # decisions
n_steps: 4
double: true
tau: 0.03                 # of each soft update of the target network
target_update_every: 1    # updates
subtract_luck: true       # explain the noise of wear and shocks out of the targets
centre: true              # hold the mean Q-value at zero
epsilon: {start: 0.3, end: 0.01, share: 0.2}   # falls over this share of training

entropy: 0                # reinforce only: the weight of the entropy bonus
