# For `accelerate launch`: one process a GPU, each with the whole frozen model and a share of the
# batch. Only the adapter's gradients are exchanged. --num_processes overrides the count.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
mixed_precision: bf16
num_machines: 1
num_processes: 4
machine_rank: 0
gpu_ids: all
use_cpu: false
