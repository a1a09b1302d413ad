// Counts for goroutines. A turn is a goroutine's stay on a thread, between two
// probes in Go's scheduler, and is charged what that thread's counters gain.
//
// follow.go mirrors the mapped structures.
#include "kernel.h"

enum { RECORDS = 16384, COUNTERS = 8 };

struct bpf_perf_event_value {
	u64 value, enabled, running;
};

// The thread has its own faults and switches. The clock and the hardware
// counters are the CPU's, and go on while the thread is away. GAPS grows when
// that time is not known, because the thread came back unseen.
enum { MINOR_FAULTS, MAJOR_FAULTS, SWITCHES, GAPS, CLOCK, HARDWARE, WORDS = HARDWARE + 3 * COUNTERS };

struct counts {
	u64 word[WORDS];
};

// A record is written only by the thread that runs its goroutine.
struct record {
	u64 goroutine;
	u64 in_turn;
	struct counts total;
};

struct board {
	u64 lost;
	u64 counters_open; // a bit for each
};

struct thread {
	u64 goroutine; // 0 unless a followed one has its turn
	u64 record;
	u64 departures, gaps;
	u64 absent, cpu_time; // it has left its CPU, with that much used
	struct counts began, left, away;
};

MAPPED(board, struct board, 1);
MAPPED(records, struct record, RECORDS);
// Ids are never reused, as the runtime's structures are.
HASH(followed, u64, u32, RECORDS);

struct {
	__uint(type, MAP_TASK_STORAGE);
	__uint(map_flags, NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread);
} threads SEC(".maps");

// Each has an event for every CPU.
struct {
	__uint(type, MAP_PERF_EVENT_ARRAY);
	__type(key, u32);
	__type(value, u32);
} counter0 SEC(".maps"), counter1 SEC(".maps"), counter2 SEC(".maps"), counter3 SEC(".maps"),
	counter4 SEC(".maps"), counter5 SEC(".maps"), counter6 SEC(".maps"), counter7 SEC(".maps");

static u32 our_tgid;
static u64 id_offset; // in the runtime's g

SEC("raw_tp")
int locate(u64 *args)
{
	our_tgid = bpf_get_current_pid_tgid() >> 32;
	id_offset = args[0];
	return 0;
}

static __always_inline struct thread *thread_of(struct task_struct *task)
{
	if (task->tgid != our_tgid)
		return 0;
	struct thread *t = bpf_task_storage_get(&threads, task, 0, STORAGE_CREATE);
	struct board *b;
	if (!t && (b = element(&board, 0)))
		add(b->lost, 1);
	return t;
}

// read_cpu is not static, so that the verifier walks it once.
__noinline int read_cpu(struct counts *c)
{
	struct board *b = element(&board, 0);
	if (!b || !c)
		return 0;
	u64 now = c->word[CLOCK] = bpf_ktime_get_ns();
	const u64 this_cpu = 0xffffffff;
	void *counters[COUNTERS] = {&counter0, &counter1, &counter2, &counter3, &counter4, &counter5, &counter6, &counter7};
#pragma unroll
	for (u32 i = 0; i < COUNTERS; i++) {
		struct bpf_perf_event_value *v = (void *)&c->word[HARDWARE + 3 * i];
		if (b->counters_open & 1 << i && bpf_perf_event_read_value(counters[i], this_cpu, v, sizeof *v))
			v->enabled = now; // this CPU lacks it, which lowers the coverage
	}
	return 0;
}

// read_thread reads counts that stand still while the thread is off its CPU.
static __always_inline void read_thread(struct thread *t, struct counts *c)
{
	struct task_struct *task = bpf_get_current_task_btf();
	// A probe's program can itself be preempted.
	for (int attempt = 0; attempt < 3; attempt++) {
		u64 departures = *(volatile u64 *)&t->departures;
		if (*(volatile u64 *)&t->absent) {
			*c = t->left;
			c->word[CLOCK] += cpu_time(task) - t->cpu_time;
			add(t->gaps, 1);
		} else {
			read_cpu(c);
		}
#pragma unroll
		for (int i = CLOCK; i < WORDS; i++)
			c->word[i] -= *(volatile u64 *)&t->away.word[i];
		if (departures == *(volatile u64 *)&t->departures)
			break;
	}
	c->word[MINOR_FAULTS] = task->min_flt;
	c->word[MAJOR_FAULTS] = task->maj_flt;
	c->word[SWITCHES] = task->nvcsw + task->nivcsw;
	c->word[GAPS] = t->gaps;
}

// hand_over ends the thread's turn, if any, and begins one for the goroutine
// with that id, if it is followed.
static __always_inline int hand_over(u64 id)
{
	struct thread *t = thread_of(bpf_get_current_task_btf());
	if (!t)
		return 0;
	u32 *index = id ? bpf_map_lookup_elem(&followed, &id) : 0;
	struct record *ending = t->goroutine ? element(&records, t->record) : 0;
	if (ending && ending->goroutine != t->goroutine)
		ending = 0; // it was forgotten during its turn
	if (!index && !ending) {
		t->goroutine = 0;
		return 0;
	}

	if (index) { // before the reading, so that no absence goes unnoticed
		t->goroutine = id;
		t->record = *index;
		barrier();
	}
	struct counts now = {};
	read_thread(t, &now);
	if (ending) {
#pragma unroll
		for (int i = 0; i < WORDS; i++)
			ending->total.word[i] += now.word[i] - t->began.word[i];
		barrier();
		ending->in_turn = 0;
	}
	struct record *beginning = index ? element(&records, t->record) : 0;
	if (beginning) {
		beginning->in_turn = 1;
		t->began = now;
	} else {
		t->goroutine = 0;
	}
	return 0;
}

static __always_inline int resume(u64 g)
{
	u64 id;
	bpf_probe_read_user(&id, sizeof id, (void *)g + id_offset); // gives 0 if it fails
	return hand_over(id);
}

// At the end of runtime.gogo, the g is in DX or R6.

SEC("uprobe")
int resume_amd64(u64 *registers) { return resume(registers[12]); }

SEC("uprobe")
int resume_arm64(u64 *registers) { return resume(registers[6]); }

SEC("uprobe")
int suspend(void *registers) { return hand_over(0); }

static __always_inline void end_absence(struct thread *t)
{
	struct counts now = {};
	read_cpu(&now);
#pragma unroll
	for (int i = CLOCK; i < WORDS; i++)
		t->away.word[i] += now.word[i] - t->left.word[i];
	t->absent = 0;
}

SEC("tp_btf/sched_switch")
int on_switch_out(u64 *args)
{
	struct task_struct *task = (void *)args[1];
	struct thread *t = thread_of(task);
	if (!t)
		return 0;
	t->departures++;
	if (t->absent) {
		end_absence(t);
		t->away.word[CLOCK] -= cpu_time(task) - t->cpu_time;
		t->gaps++;
	}
	if (t->goroutine) {
		struct counts now = {};
		read_cpu(&now);
		t->left = now;
		t->absent = 1;
		t->cpu_time = cpu_time(task);
	}
	return 0;
}

SEC("tp_btf/sched_switch")
int on_switch_in(u64 *args)
{
	struct thread *t = thread_of((void *)args[2]);
	if (t && t->absent)
		end_absence(t);
	return 0;
}

// Go runs the rest itself, with a goroutine's id as the first argument.

// follow is run by that goroutine, with the index of its record.
SEC("raw_tp")
int follow(u64 *args)
{
	u64 id = args[0];
	u32 index = args[1];
	long err = bpf_map_update_elem(&followed, &id, &index, 0);
	hand_over(id);
	return -err;
}

// settle is run by that goroutine, to bring its record up to date.
SEC("raw_tp")
int settle(u64 *args) { return hand_over(args[0]); }

// forget is run by any goroutine, whose own id is the second argument.
SEC("raw_tp")
int forget(u64 *args)
{
	u64 id = args[0];
	bpf_map_delete_elem(&followed, &id);
	return hand_over(args[1]);
}
