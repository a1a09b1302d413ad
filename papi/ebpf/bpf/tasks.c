// Counts what threads do in the scheduler and in system calls. The hooks fire
// for every task on the machine, so each begins by asking whether it is measured.
//
// account.go mirrors the mapped structures.
#include "kernel.h"

enum {
	ACCOUNTS = 256,
	PROCESSES = 1024,
	THREADS = 32768,

	CALL_NUMBERS = 512,
	UNNAMED_CALL = CALL_NUMBERS - 1,

	// Waits go in 64 equal buckets to an octave, up to 2^36 ns.
	BUCKET_BITS = 6,
	BUCKETS = 31 << BUCKET_BITS,
};

// A subject says whom an account counts. Ids are those of our PID namespace.
struct subject {
	u64 since;   // 0 if the account is free
	u32 process; // 0 for the programs that we start
	u32 thread;  // 0 for all
};

struct ledger {
	u64 lost;
	u32 accounts_used;
	u32 follow_children;
	struct subject subjects[ACCOUNTS];
};

struct account {
	u64 off_cpu, threads_off_cpu;
	u64 voluntary_switches, forced_switches;
	u64 read_bytes, written_bytes;
	u64 queued_time;
	u64 queued[BUCKETS];
	u64 calls[CALL_NUMBERS], call_time[CALL_NUMBERS];
};

// Times in a thread are 0 where the moment was not seen.
struct thread {
	u64 forked_at; // when we started the program that it descends from
	u64 executed;  // that program has got as far as its exec
	u64 watch;     // the entry in watched that the rest dates from
	u64 left_at, queued_at, called_at;
	u64 absent, cpu_time; // it has left its CPU, with that much used
	u64 call;
	u64 io_seen, read_bytes, written_bytes;
};

MAPPED(ledger, struct ledger, 1);
MAPPED(accounts, struct account, ACCOUNTS);
HASH(watched, u32, u64, PROCESSES); // process id to a number that tells its watches apart
// By the address of their task. Before Linux 6.2, task storage fails when a hook
// interrupts another.
HASH(threads, u64, struct thread, THREADS);

// Who we are. locate sets them before any hook is attached.
static u32 our_tgid, our_level;
static struct pid_namespace *our_namespace;

static __always_inline struct upid *upid_at(struct pid *pid, u32 level)
{
	return (void *)pid + bpf_core_field_offset(struct pid, numbers) + level * bpf_core_type_size(struct upid);
}

SEC("raw_tp")
int locate(void *ctx)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	our_tgid = BPF_CORE_READ(task, tgid);
	our_level = BPF_CORE_READ(pid, level);
	struct upid *upid = upid_at(pid, our_level);
	our_namespace = BPF_CORE_READ(upid, ns);
	return 0;
}

// local_id returns the task's id in our PID namespace, or 0 if it has none.
static __always_inline u32 local_id(struct task_struct *task)
{
	if (our_level == 0)
		return task->pid;
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	if (BPF_CORE_READ(pid, level) < our_level)
		return 0;
	struct upid *upid = upid_at(pid, our_level);
	return BPF_CORE_READ(upid, ns) == our_namespace ? BPF_CORE_READ(upid, nr) : 0;
}

// open_account stamps the time here because a time namespace shifts Go's clock.
SEC("raw_tp")
int open_account(u64 *args)
{
	struct ledger *l = element(&ledger, 0);
	if (l)
		l->subjects[args[0] % ACCOUNTS].since = bpf_ktime_get_ns();
	return 0;
}

enum happening { ENDED, BORN, SLEPT, PREEMPTED, RESUMED, CALLED, RETURNED };

// An entry is one happening, for every account that counts its thread.
struct entry {
	u32 process, thread;
	u64 happening, now;
	u64 read_bytes, written_bytes;
	struct thread before;
};

static __always_inline u32 bucket_of(u64 ns)
{
	u32 shift = 0;
	for (u32 step = 32; step > 0; step /= 2) {
		// Branches here would multiply the verifier's work.
		u64 excess = ns >> (shift + step + BUCKET_BITS);
		asm volatile("%0 *= -1; %0 >>= 63" : "+r"(excess));
		shift += step * excess;
	}
	u64 bucket = ((u64)shift << BUCKET_BITS) + (ns >> shift);
	return bucket < BUCKETS ? bucket : BUCKETS - 1;
}

// elapsed leaves out what came before the account was opened.
static __always_inline u64 elapsed(u64 from, u64 since, u64 now)
{
	return now - (from > since ? from : since);
}

static __always_inline int concerns(struct subject *s, u64 since, struct entry *e)
{
	if (since == 0 || since > e->now)
		return 0;
	if (s->process == 0)
		return e->before.executed && e->before.forked_at >= since;
	return s->process == e->process && (s->thread == 0 || s->thread == e->thread);
}

// post is not static, so that the verifier walks it once and not for each account.
__noinline int post(u32 index, struct entry *e)
{
	struct ledger *l = element(&ledger, 0);
	struct account *a = element(&accounts, index);
	if (!l || !a || !e)
		return 0;
	struct subject *s = &l->subjects[index % ACCOUNTS];
	u64 since = s->since;
	if (!concerns(s, since, e))
		return 0;

	if (e->read_bytes)
		add(a->read_bytes, e->read_bytes);
	if (e->written_bytes)
		add(a->written_bytes, e->written_bytes);
	switch (e->happening) {
	case SLEPT:
		add(a->voluntary_switches, 1);
		add(a->threads_off_cpu, 1);
		break;
	case PREEMPTED:
		add(a->forced_switches, 1);
		add(a->threads_off_cpu, 1);
		break;
	case BORN:
		add(a->threads_off_cpu, 1);
		break;
	case RESUMED: {
		u64 queued = elapsed(e->before.queued_at, since, e->now);
		u64 bucket = bucket_of(queued);
		barrier_var(bucket);
		if (bucket < BUCKETS)
			add(a->queued[bucket], 1);
		add(a->queued_time, queued);
		add(a->off_cpu, elapsed(e->before.left_at, since, e->now));
		if (e->before.left_at >= since)
			add(a->threads_off_cpu, -1);
		break;
	}
	case CALLED:
		add(a->calls[e->before.call % CALL_NUMBERS], 1);
		break;
	case RETURNED:
		if (e->before.called_at >= since)
			add(a->call_time[e->before.call % CALL_NUMBERS], e->now - e->before.called_at);
	}
	return 0;
}

static __always_inline struct thread *known(struct task_struct *task)
{
	return bpf_map_lookup_elem(&threads, &task);
}

static __always_inline struct thread *thread_of(struct task_struct *task, struct ledger *l)
{
	static const struct thread unseen;
	struct thread *t = known(task);
	if (t)
		return t;
	bpf_map_update_elem(&threads, &task, &unseen, UNLESS_PRESENT);
	if (!(t = known(task)))
		add(l->lost, 1);
	return t;
}

// measured returns the task's state, or nothing if it is none of our business.
static __always_inline struct thread *measured(struct task_struct *task)
{
	struct ledger *l = element(&ledger, 0);
	if (!l)
		return 0;
	if (l->follow_children) {
		struct thread *t = known(task);
		if (t && t->forked_at)
			return t;
	}
	u32 process = local_id(task->group_leader);
	u64 *watch = bpf_map_lookup_elem(&watched, &process);
	if (!watch)
		return 0;
	struct thread *t = thread_of(task, l);
	if (t && t->watch != *watch)
		*t = (struct thread){.watch = *watch};
	return t;
}

static __always_inline void report_at(u64 now, struct task_struct *task, struct thread *t, enum happening happening)
{
	struct entry e = {local_id(task->group_leader), local_id(task), happening, now, .before = *t};
	int notices_io = happening == CALLED || happening == RETURNED || happening == ENDED;
	if (notices_io && bpf_core_field_exists(task->ioac.read_bytes)) {
		u64 read = task->ioac.read_bytes, written = task->ioac.write_bytes;
		if (t->io_seen) {
			e.read_bytes = read - t->read_bytes;
			e.written_bytes = written - t->written_bytes;
		}
		t->io_seen = 1, t->read_bytes = read, t->written_bytes = written;
	}
	struct ledger *l = element(&ledger, 0);
	for (u32 i = 0; l && i < ACCOUNTS && i < l->accounts_used; i++)
		post(i, &e);
}

// report posts a happening to the accounts, and returns its time.
static __always_inline u64 report(struct task_struct *task, struct thread *t, enum happening happening)
{
	u64 now = bpf_ktime_get_ns();
	report_at(now, task, t, happening);
	return now;
}

static __always_inline void note_absence(struct task_struct *task, struct thread *t, enum happening why)
{
	t->left_at = report(task, t, why);
	t->queued_at = why == SLEPT ? 0 : t->left_at; // only a sleep ends with a wakeup
	t->absent = 1;
	t->cpu_time = cpu_time(task);
}

// report_unseen_return makes up for a return to the CPU that on_switch_in was not told of.
static __always_inline void report_unseen_return(struct task_struct *task, struct thread *t)
{
	u64 returned_at = bpf_ktime_get_ns() - (cpu_time(task) - t->cpu_time);
	u64 earliest = t->queued_at ?: t->left_at;
	report_at(returned_at > earliest ? returned_at : earliest, task, t, RESUMED);
}

SEC("tp_btf/sched_process_fork")
int on_fork(u64 *args)
{
	struct task_struct *parent = (void *)args[0], *child = (void *)args[1];
	int is_process = child->pid == child->tgid;
	if (is_process) {
		u32 reused = local_id(child); // whoever was watched under this id is gone
		bpf_map_delete_elem(&watched, &reused);
	}
	struct ledger *l = element(&ledger, 0);
	if (!l || !l->follow_children)
		return 0;
	struct thread *elder = known(parent), *t;
	if (elder && elder->forked_at) {
		if ((t = thread_of(child, l)))
			t->forked_at = elder->forked_at, t->executed = elder->executed;
	} else if (is_process && parent->tgid == our_tgid) {
		if ((t = thread_of(child, l)))
			t->forked_at = bpf_ktime_get_ns();
	}
	return 0;
}

SEC("tp_btf/sched_process_exec")
int on_exec(u64 *args)
{
	struct thread *t = known((void *)args[0]);
	if (t && t->forked_at && !t->executed)
		t->executed = 1, t->called_at = 0;
	return 0;
}

SEC("tp_btf/sched_process_free")
int on_free(u64 *args)
{
	struct task_struct *task = (void *)args[0];
	if (known(task))
		bpf_map_delete_elem(&threads, &task);
	return 0;
}

SEC("tp_btf/sched_wakeup_new")
int on_first_wakeup(u64 *args)
{
	struct task_struct *task = (void *)args[0];
	struct thread *t = measured(task);
	if (t)
		note_absence(task, t, BORN);
	return 0;
}

SEC("tp_btf/sched_wakeup")
int on_wakeup(u64 *args)
{
	struct thread *t = measured((void *)args[0]);
	if (t && !t->queued_at)
		t->queued_at = bpf_ktime_get_ns();
	return 0;
}

SEC("tp_btf/sched_switch")
int on_switch_out(u64 *args)
{
	enum { TASK_RUNNING = 0, TASK_DEAD = 0x80 };
	struct task_struct *task = (void *)args[1];
	struct thread *t = measured(task);
	if (!t)
		return 0;
	if (t->absent)
		report_unseen_return(task, t);
	int forced = (__u8)args[0] || task->__state == TASK_RUNNING;
	if (!(task->__state & TASK_DEAD))
		note_absence(task, t, forced ? PREEMPTED : SLEPT);
	return 0;
}

SEC("tp_btf/sched_switch")
int on_switch_in(u64 *args)
{
	struct task_struct *task = (void *)args[2];
	struct thread *t = measured(task);
	if (t) {
		report(task, t, RESUMED);
		t->absent = 0;
	}
	return 0;
}

// is_32_bit tells the calls that have another table of numbers.
static __always_inline int is_32_bit(struct task_struct *task)
{
	enum { X86_TS_COMPAT = 2, ARM64_TIF_32BIT = 1 << 22 };
	if (bpf_core_field_exists(task->thread_info.status))
		return task->thread_info.status & X86_TS_COMPAT;
	return task->thread_info.flags & ARM64_TIF_32BIT;
}

SEC("tp_btf/sys_enter")
int on_call(u64 *args)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *t = measured(task);
	if (t) {
		t->call = args[1] < UNNAMED_CALL && !is_32_bit(task) ? args[1] : UNNAMED_CALL;
		t->called_at = report(task, t, CALLED);
	}
	return 0;
}

SEC("tp_btf/sys_exit")
int on_return(u64 *args)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *t = measured(task);
	if (t) {
		report(task, t, RETURNED);
		t->called_at = 0;
	}
	return 0;
}

SEC("tp_btf/sched_process_exit")
int on_exit(u64 *args)
{
	struct task_struct *task = (void *)args[0];
	struct thread *t = measured(task);
	if (t)
		report(task, t, ENDED);
	return 0;
}
