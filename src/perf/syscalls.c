#include "perf/syscalls.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

bool sys_perf_serves(const char *root)
{
    return !*root;
}

int sys_perf_open(const union kernel_attr *attr, pid_t pid, int cpu, int group_fd, unsigned long flags)
{
    return (int)syscall(SYS_perf_event_open, attr, pid, cpu, group_fd, flags | PERF_FLAG_FD_CLOEXEC);
}

ssize_t sys_perf_read(int fd, void *buffer, size_t size)
{
    return read(fd, buffer, size);
}

int sys_perf_ioctl(int fd, unsigned long request, uintptr_t argument)
{
    return ioctl(fd, request, argument);
}

void *sys_perf_map(int fd, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void sys_perf_close(int fd)
{
    close(fd);
}

bool sys_get_affinity(cpu_set_t *cpus)
{
    return sched_getaffinity(0, sizeof *cpus, cpus) == 0;
}

bool sys_set_affinity(const cpu_set_t *cpus)
{
    return sched_setaffinity(0, sizeof *cpus, cpus) == 0;
}
