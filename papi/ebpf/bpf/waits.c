// Reports the call stack with which each of our threads leaves its CPU, and how
// long it stays away.
#include "kernel.h"

enum { MAP_PER_CPU_ARRAY = 6, MAP_RING = 27 };
enum { USER_STACK = 1 << 8, NO_WAKEUP = 1 };
enum { DEPTH = 127, THREADS = 1 << 14 };
enum { TASK_DEAD = 0x80 };

struct bpf_pidns_info {
	u32 thread, process;
};

struct control {
	// Set before any hook is attached.
	u64 namespace_device, namespace_inode, process;
	u64 sp_at, fp_at, lr_at; // offsets among the saved registers; no lr_at is 0

	u64 now;     // when stamp last ran
	u64 stopped; // the hook does nothing
	u64 lost;    // nanoseconds
};

struct wait {
	u64 thread, began;
	u64 length; // 0 until it has ended
};

struct departure {
	struct wait wait;
	u64 sp, fp, lr, top[2];
	u64 pcs[DEPTH];
};

MAPPED(control, struct control, 1);
HASH(waits, u64, struct wait, THREADS); // by the address of their task; thread is 0 if the departure was lost

struct {
	__uint(type, MAP_PER_CPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, struct departure);
} scratch SEC(".maps");

struct {
	__uint(type, MAP_RING);
	__uint(max_entries, 4 << 20);
} records SEC(".maps");

// stamp tells Go this clock, from which a time namespace may have shifted its own.
SEC("raw_tp")
int stamp(u64 *args)
{
	struct control *c = element(&control, 0);
	if (c) {
		c->stopped = args[0];
		c->now = bpf_ktime_get_ns();
	}
	return 0;
}

static __always_inline void depart(void *ctx, struct control *c, u64 task, u32 thread)
{
	struct departure *d = element(&scratch, 0);
	if (!d)
		return;
	struct wait wait = {thread, bpf_ktime_get_ns()};
	d->wait = wait;
	void *registers = (void *)bpf_task_pt_regs(bpf_get_current_task_btf());
	bpf_probe_read_kernel(&registers, 8, &registers); // the verifier lets a number take any offset
	bpf_probe_read_kernel(&d->sp, 8, registers + c->sp_at);
	bpf_probe_read_kernel(&d->fp, 8, registers + c->fp_at);
	d->lr = 0;
	if (c->lr_at)
		bpf_probe_read_kernel(&d->lr, 8, registers + c->lr_at);
	bpf_probe_read_user(d->top, sizeof d->top, (void *)d->sp);
	u64 size = bpf_get_stack(ctx, d->pcs, sizeof d->pcs, USER_STACK);
	if (size > sizeof d->pcs)
		size = 0;
	if (bpf_ringbuf_output(&records, d, __builtin_offsetof(struct departure, pcs) + size, NO_WAKEUP))
		wait.thread = 0;
	bpf_map_update_elem(&waits, &task, &wait, 0);
}

static __always_inline void resume(struct control *c, u64 task)
{
	struct wait *open = bpf_map_lookup_elem(&waits, &task);
	if (!open)
		return;
	struct wait wait = *open;
	bpf_map_delete_elem(&waits, &task);
	wait.length = bpf_ktime_get_ns() - wait.began;
	if (!wait.thread || bpf_ringbuf_output(&records, &wait, sizeof wait, NO_WAKEUP))
		add(c->lost, wait.length);
}

SEC("tp_btf/sched_switch")
int on_wait(u64 *args)
{
	struct control *c = element(&control, 0);
	if (!c || c->stopped)
		return 0;
	struct bpf_pidns_info id;
	if (!bpf_get_ns_current_pid_tgid(c->namespace_device, c->namespace_inode, &id, sizeof id) && id.process == c->process &&
	    !(((struct task_struct *)args[1])->__state & TASK_DEAD))
		depart(args, c, args[1], id.thread);
	resume(c, args[2]);
	return 0;
}
