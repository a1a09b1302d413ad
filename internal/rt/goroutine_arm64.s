//go:build (amd64 || arm64) && !go1.28 && !purego && !race

#include "textflag.h"

TEXT ·getg(SB), NOSPLIT|NOFRAME, $0-8
	MOVD g, ret+0(FP)
	RET
