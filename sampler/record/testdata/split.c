// Spends its CPU time three parts to one, in a process that it forks.
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

volatile unsigned long result;

__attribute__((noipa)) unsigned long spin(long steps)
{
	unsigned long x = 0;
	while (steps--)
		x = x * 6364136223846793005 + 1;
	return x;
}

static inline void compute(long steps) { result += spin(steps); }

__attribute__((noipa)) void three(void) { compute(6000000); }
__attribute__((noipa)) void one(void) { compute(2000000); }

int main(void)
{
	if (fork())
		return wait(0) < 0;
	while (clock() < CLOCKS_PER_SEC * 2 / 5) {
		three();
		one();
	}
}
