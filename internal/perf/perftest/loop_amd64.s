#include "textflag.h"

// func loop(rounds uint64)
TEXT ·loop(SB), NOSPLIT, $0-8
	MOVQ rounds+0(FP), AX

again:
	DECQ AX
	JNE  again
	RET
