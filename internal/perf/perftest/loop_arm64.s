#include "textflag.h"

// func loop(rounds uint64)
TEXT ·loop(SB), NOSPLIT, $0-8
	MOVD rounds+0(FP), R0

again:
	SUBS $1, R0
	BNE  again
	RET
