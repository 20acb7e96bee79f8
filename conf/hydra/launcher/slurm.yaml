# A Slurm job array with one task for each job of the sweep.
defaults:
  - submitit_slurm

partition: null      # null: the cluster's default
account: null
cpus_per_task: 2
mem_gb: 4
timeout_min: 60
max_num_timeout: 3   # a job that runs out of time is queued again, and goes on from its checkpoint
