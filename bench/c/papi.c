// PAPI's side of the comparisons.
//
//     papi OPERATION THREADS WINDOW_NS < DOUBLES
//
// prints the nanoseconds that one operation takes one thread, or fails if PAPI
// computed a wrong result.

#define _GNU_SOURCE
#include <papi.h>
#include <pthread.h>
#include <sched.h>
#include <sde_lib.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { TABLE_LEN = 1 << 16, MAX_INPUTS = 1000000, MAX_THREADS = 64, BATCH_NS = 200000, VARIABLES = 8 };

#define EXPECT(condition)                                       \
	do {                                                    \
		if (!(condition)) {                             \
			fprintf(stderr, "not so: %s\n", #condition); \
			_exit(1);                               \
		}                                               \
	} while (0)

static int threads;
static long long window;
static double input[MAX_INPUTS + 1];
static size_t inputs;

static papi_handle_t lib;
static void *handle; // the counter, recorder or counting set under test
static int set = PAPI_NULL;
static double cost;

static long long now(void)
{
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000LL + t.tv_nsec;
}

typedef void body_t(size_t from, size_t to);

static body_t *body;
static atomic_llong ready, operations, nanoseconds;

static void pin_to_cpu(intptr_t nth)
{
	cpu_set_t allowed, only;
	if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
		return;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &allowed) && nth-- == 0) {
			CPU_ZERO(&only);
			CPU_SET(cpu, &only);
			sched_setaffinity(0, sizeof only, &only);
		}
	}
}

static void *time_one(void *nth)
{
	if (threads > 1)
		pin_to_cpu((intptr_t)nth);
	body(0, 0); // lets a thread set up outside the time
	for (ready++; ready < threads;)
		continue;
	size_t done = 0, batch = 1;
	long long start = now(), elapsed = 0;
	while (elapsed < window) {
		body(done, done + batch);
		done += batch;
		long long before = elapsed;
		elapsed = now() - start;
		if (elapsed - before < BATCH_NS)
			batch *= 2;
	}
	operations += done;
	nanoseconds += elapsed;
	return NULL;
}

// loop is the twin of trial.loop in Go.
static long long loop(body_t *b)
{
	body = b;
	pthread_t others[MAX_THREADS];
	for (intptr_t i = 1; i < threads; i++)
		EXPECT(pthread_create(&others[i], NULL, time_one, (void *)i) == 0);
	time_one(NULL);
	for (int i = 1; i < threads; i++)
		pthread_join(others[i], NULL);
	cost = (double)nanoseconds / operations;
	return operations;
}

static void add_event(const char *name)
{
	if (set == PAPI_NULL) {
		EXPECT(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
		EXPECT(PAPI_create_eventset(&set) == PAPI_OK);
	}
	char event[PAPI_MAX_STR_LEN];
	snprintf(event, sizeof event, "sde:::bench::%s", name);
	EXPECT(PAPI_add_named_event(set, event) == PAPI_OK);
}

static void start(const char *name)
{
	add_event(name);
	EXPECT(PAPI_start(set) == PAPI_OK);
}

static long long read_one(void)
{
	long long value;
	EXPECT(PAPI_read(set, &value) == PAPI_OK);
	return value;
}

static void create_counter(void)
{
	EXPECT(papi_sde_create_counter(lib, "n", PAPI_SDE_INSTANT, &handle) == SDE_OK);
}

static void increment(size_t from, size_t to)
{
	for (size_t i = from; i < to; i++)
		papi_sde_inc_counter(handle, 1);
}

static void counter(void)
{
	create_counter();
	long long n = loop(increment);
	start("n"); // only now, since a running set makes each increment check for overflow
	EXPECT(read_one() == n);
}

static void create_recorder(void)
{
	EXPECT(papi_sde_create_recorder(lib, "v", sizeof(double), papi_sde_compare_double, &handle) == SDE_OK);
}

static void record_values(size_t from, size_t to)
{
	for (size_t i = from; i < to; i++)
		papi_sde_record(handle, sizeof(double), &input[i % TABLE_LEN]);
}

static void record(void)
{
	create_recorder();
	long long n = loop(record_values);
	start("v:CNT");
	EXPECT(read_one() == n);
}

static void record_all(void)
{
	create_recorder();
	start("v:MED");
	for (size_t i = 0; i < inputs; i++)
		papi_sde_record(handle, sizeof(double), &input[i]);
}

static double read_median(void) { return *(double *)read_one(); }

static void expect_median(double got)
{
	size_t below = 0, not_above = 0;
	for (size_t i = 0; i < inputs; i++) {
		below += input[i] < got;
		not_above += input[i] <= got;
	}
	EXPECT(below <= inputs / 2 && inputs / 2 < not_above);
}

static void median(void)
{
	record_all();
	long long begin = now();
	double got = read_median();
	cost = now() - begin;
	expect_median(got);
}

static void median_again(void)
{
	record_all();
	read_median();
	input[inputs++] = input[0];
	long long begin = now();
	papi_sde_record(handle, sizeof(double), &input[0]);
	double got = read_median();
	cost = now() - begin;
	expect_median(got);
}

static long long variables[VARIABLES], readings[VARIABLES];

static void change_and_read(size_t from, size_t to)
{
	for (size_t i = from; i < to; i++) {
		for (int v = 0; v < VARIABLES; v++)
			variables[v]++;
		EXPECT(PAPI_read(set, readings) == PAPI_OK);
	}
}

static void read_variables(void)
{
	for (int v = 0; v < VARIABLES; v++) {
		char name[] = {'x', '0' + v, 0};
		EXPECT(papi_sde_register_counter(lib, name, PAPI_SDE_DELTA, PAPI_SDE_long_long, &variables[v]) == SDE_OK);
		add_event(name);
	}
	EXPECT(PAPI_start(set) == PAPI_OK);
	long long n = loop(change_and_read);
	for (int v = 0; v < VARIABLES; v++)
		EXPECT(readings[v] == n);
}

static void insert_keys(size_t from, size_t to)
{
	for (size_t i = from; i < to; i++) {
		long long key = input[i % TABLE_LEN];
		papi_sde_counting_set_insert(handle, sizeof key, sizeof key, &key, 0);
	}
}

static void counting_set(void)
{
	EXPECT(papi_sde_create_counting_set(lib, "keys", &handle) == SDE_OK);
	start("keys"); // first, since starting empties the set in later versions
	insert_keys(0, TABLE_LEN);
	long long n = loop(insert_keys), total = 0;
	for (cset_list_object_t *entry = (cset_list_object_t *)read_one(); entry; entry = entry->next)
		total += entry->count;
	EXPECT(total == TABLE_LEN + n);
}

static void visit_regions(size_t from, size_t to)
{
	if (from == to) { // a thread's first region creates its event set
		EXPECT(PAPI_hl_region_begin("first") == PAPI_OK);
		EXPECT(PAPI_hl_region_end("first") == PAPI_OK);
	}
	for (size_t i = from; i < to; i++) {
		EXPECT(PAPI_hl_region_begin("r") == PAPI_OK);
		papi_sde_inc_counter(handle, 1);
		EXPECT(PAPI_hl_region_end("r") == PAPI_OK);
	}
}

static void region(void)
{
	create_counter();
	setenv("PAPI_EVENTS", "sde:::bench::n", 1);
	visit_regions(0, 0); // the first of all initialises PAPI
	loop(visit_regions);
}

static const struct {
	const char *name;
	void (*run)(void);
} all[] = {
	{"counter", counter},
	{"record", record},
	{"median", median},
	{"median-again", median_again},
	{"read", read_variables},
	{"set", counting_set},
	{"region", region},
};

int main(int argc, char **argv)
{
	EXPECT(argc == 4);
	threads = atoi(argv[2]);
	window = atoll(argv[3]);
	EXPECT(threads >= 1 && threads <= MAX_THREADS);
	inputs = fread(input, sizeof input[0], MAX_INPUTS, stdin);
	lib = papi_sde_init("bench");
	for (size_t i = 0; i < sizeof all / sizeof all[0]; i++) {
		if (strcmp(argv[1], all[i].name) == 0) {
			all[i].run();
			printf("%f\n", cost);
			fflush(stdout);
			_exit(0); // a normal exit would write every region's visit to a file
		}
	}
	fprintf(stderr, "unknown operation %s\n", argv[1]);
	return 1;
}
