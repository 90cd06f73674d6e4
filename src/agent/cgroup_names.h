/* What a cgroup's path shows of its owner. Each returns NULL, or text for the caller to free. */
#pragma once

/* The innermost systemd unit. A slice counts only if the path ends with it. */
char *cgroup_unit(const char *path);
/* The number in Slurm's job_N. */
char *cgroup_slurm_job(const char *path);
/* The id given by Docker, Podman, containerd or CRI-O, or the name given by LXC. */
char *cgroup_container(const char *path);
