#include <pthread.h>

#include "_cgo_export.h"

static void *call(void *times)
{
	for (long i = 0; i < (long)times; i++) {
#ifdef __x86_64__
		// Optimised code keeps anything in the frame pointer.
		__asm__ volatile("mov $0xdead0, %%rbp" ::: "rbp");
#endif
		callback();
	}
	return 0;
}

void from_go(void) { call((void *)7000); }

void from_thread(void)
{
	pthread_t thread;
	pthread_create(&thread, 0, call, (void *)3000);
	pthread_join(thread, 0);
}
