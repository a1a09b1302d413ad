// The little of the kernel that the programs use. Offsets of fields are filled
// in from the running kernel's BTF, so one object serves every version and
// both architectures.
#pragma once

typedef unsigned char __u8;
typedef unsigned short __u16, __be16;
typedef unsigned int __u32, __be32, __wsum, u32;
typedef unsigned long long __u64, u64;
typedef int __s32;
typedef long long __s64;

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

// The kernel lets only GPL-compatible programs read its structures.
char _license[] SEC("license") = "Dual MIT/GPL";

enum { MAP_HASH = 1, MAP_ARRAY = 2, MAP_PERF_EVENT_ARRAY = 4, MAP_TASK_STORAGE = 29 };
enum { NO_PREALLOC = 1, MMAPABLE = 1 << 10 };
enum { STORAGE_CREATE = 1, UNLESS_PRESENT = 1 };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct thread_info {
	unsigned long flags;
	u32 status;
};

struct task_io_accounting {
	u64 read_bytes, write_bytes;
};

struct sched_entity {
	u64 sum_exec_runtime;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int __state;
	struct sched_entity se;
	int pid, tgid;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	unsigned long nvcsw, nivcsw, min_flt, maj_flt;
	struct task_io_accounting ioac;
};

#pragma clang attribute pop

// MAPPED declares an array that Go reads and writes as memory.
#define MAPPED(name, element, length)     \
	struct {                              \
		__uint(type, MAP_ARRAY);          \
		__uint(map_flags, MMAPABLE);      \
		__uint(max_entries, length);      \
		__type(key, u32);                 \
		__type(value, element);           \
	} name SEC(".maps")

#define HASH(name, key_type, element, length) \
	struct {                                  \
		__uint(type, MAP_HASH);               \
		__uint(max_entries, length);          \
		__type(key, key_type);                \
		__type(value, element);               \
	} name SEC(".maps")

#define add(word, amount) ((void)__sync_fetch_and_add(&(word), amount))

// cpu_time is exact as a task leaves its CPU, and up to a tick behind while it runs.
// It stands in when a task's return to a CPU was not reported, which does happen.
static __always_inline u64 cpu_time(struct task_struct *task)
{
	return task->se.sum_exec_runtime;
}

static __always_inline void *element(void *array, u32 index)
{
	return bpf_map_lookup_elem(array, &index);
}
