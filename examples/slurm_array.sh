#!/usr/bin/env bash
# One resolution for each task of an array. tempnet takes its threads and memory from the job's limits.
#   sbatch examples/slurm_array.sh events.csv results
#SBATCH --array=0-3
#SBATCH --cpus-per-task=4
#SBATCH --mem=8G
#SBATCH --time=01:00:00
set -euo pipefail

resolutions=(20s 1min 5min 15min)
resolution=${resolutions[$SLURM_ARRAY_TASK_ID]}
mkdir -p "$2"
tempnet backbone "$1" --resolution "$resolution" -o "$2/$resolution.parquet" --summary "$2/$resolution.json"
