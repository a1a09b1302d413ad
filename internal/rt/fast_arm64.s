//go:build linux && (amd64 || arm64) && !go1.28 && !purego && !race

#include "go_asm.h"
#include "textflag.h"

// ENTER leaves the current P's number in R1 and the base of R0's storage in R2.
// It jumps to done if R0 is nil, and to slow if the gate is shut to this P.
// The acquiring load keeps a new gate from being paired with an old base.
#define ENTER \
	CBZ   R0, done                \
	MOVD  const_offsetGM(g), R1   \
	MOVD  const_offsetMP(R1), R1  \
	MOVWU const_offsetPID(R1), R1 \
	ADD   $door_gate, R0, R2      \
	LDARW (R2), R2                \
	CMP   R2, R1                  \
	BHS   slow                    \
	MOVD  door_base(R0), R2

TEXT ·Add(SB), NOSPLIT|NOFRAME, $0-16
	MOVD c+0(FP), R0
	MOVD n+8(FP), R3
	ENTER
	TBNZ $63, R3, slow
	ADD  R1<<const_pageShift, R2
	MOVD (R2), R4
	ADD  R3, R4
	MOVD R4, (R2)
done:
	RET
slow:
	JMP ·slowAdd(SB)

TEXT ·AddFloat(SB), NOSPLIT|NOFRAME, $0-16
	MOVD  c+0(FP), R0
	MOVD  x+8(FP), R3
	ENTER
	MOVD  $const_infinityBits, R4
	CMP   R4, R3
	BHS   slow
	ADD   R1<<const_pageShift, R2
	FMOVD R3, F0
	FMOVD (R2), F1
	FADDD F0, F1
	FMOVD F1, (R2)
done:
	RET
slow:
	JMP ·slowAddFloat(SB)

TEXT ·Append(SB), NOSPLIT|NOFRAME, $0-16
	MOVD  b+0(FP), R0
	MOVD  x+8(FP), R3
	ENTER
	MOVD  (R2)(R1<<3), R2
	CBZ   R2, slow
	MOVWU buffer_length(R2), R1
	MOVWU buffer_capacity(R2), R4
	CMP   R4, R1
	BHS   slow
	ADD   $buffer__size, R2, R4
	MOVD  R3, (R4)(R1<<3)
	ADD   $1, R1
	ADD   $buffer_length, R2
	STLRW R1, (R2)
done:
	RET
slow:
	JMP ·slowAppend(SB)
