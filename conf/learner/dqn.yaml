# DQN with n-step returns, on one small network that all stations share. See docs/agents.md.
method: dqn
state: stations           # stations: features of each; textbook: the assignment matrix
network:
  kind: local             # local, shared or flat
  hidden: [64, 64]
  activation: silu        # silu, relu, leaky_relu, tanh or sigmoid
  norm: none              # none, batch or layer
  reads_advice: null      # whether the local network has the advice as input; by default only if lives are long

advice: true              # let the best rule teach the agents, and decide where they are unsure
imitation: {start: 0.02, end: 0, share: 0.15}   # the weight of doing as advised
margins: [0.01, 0, 0.05, 1000]   # validation picks one; the first draws the curve; 1000 follows the rule

steps: 2000000            # default of train.steps on a line of up to six components
lines: null               # simulated side by side; by default up to 256, and fewer in a short run
update_every: 2           # decisions of every line between two updates
episode_decisions: null   # null: an episode lasts a time, at least 1,500 cycles
horizon: 3000             # cycles over which a reward is discounted to 1/e; more if lives are long
shaping: true             # subtract the running profit rate, add the change in work in process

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
centre: true              # hold the mean Q-value at zero
centre_slowly: null       # the stabler way to; by default only if lives are long
epsilon: {start: 0.1, end: 0.005, share: 0.2}   # falls over this share of training
wait_share: 0.4           # of random actions, which wait or keep the plan
dawdlers: 0.125           # the share of lines on which maintenance explores by putting jobs off
dawdling: {chance: 0.7, share: 0.5}   # how often they do, and for what share of training

entropy: 0                # reinforce only: the weight of the entropy bonus
