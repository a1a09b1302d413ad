//go:build linux && (amd64 || arm64) && !go1.28 && !purego && !race

#include "go_asm.h"
#include "textflag.h"

// DIFFER leaves 0 in R if the frame at R6 is on the stack, and moves R6 to the next.
#define DIFFER(R) \
	LDP.P Frame__size(R6), (R, R15) \
	MOVD  (R29)(R), R               \
	EOR   R15, R

// Having no frame, this sees its caller's in R29. It is never preempted, so the
// P's slots are its own.
TEXT ·AddToPath(SB), NOSPLIT|NOFRAME, $0-48
	MOVD  const_offsetGStackTop(g), R8
	SUB   R29, R8
	MOVD  const_offsetGM(g), R1
	MOVD  const_offsetMP(R1), R1
	MOVWU const_offsetPID(R1), R1
	CMP   $const_cachedPs, R1
	BHS   miss
	MOVD  c+0(FP), R0
	ADD   $PathCache_perP, R0
	MOVD  (R0)(R1<<3), R1
	CBZ   R1, miss
	MOVD  key1+8(FP), R9
	MOVD  key2+16(FP), R10
	ADD   R10<<1, R9, R0
	ADD   R8, R0
	MOVD  $const_setMultiplier, R2
	MUL   R2, R0
	LSR   $(64-const_setBits), R0
	MOVD  $const_setSize, R2
	MUL   R2, R0
	ADD   R0, R1
	MOVD  $const_ways, R11
way:
	MOVD pathSlot_depth(R1), R0
	CMP  R0, R8
	BNE  next
	MOVD pathSlot_key1(R1), R0
	CMP  R0, R9
	BNE  next
	MOVD pathSlot_key2(R1), R0
	CMP  R0, R10
	BNE  next
	MOVD pathSlot_frames(R1), R6
	MOVD pathSlot_groups(R1), R7
group:
	DIFFER(R2)
	DIFFER(R3)
	DIFFER(R4)
	DIFFER(R5)
	ORR   R3, R2
	ORR   R5, R4
	ORR   R4, R2
	CBNZ  R2, next
	SUB   $1, R7
	CBNZ  R7, group
	MOVD  n+24(FP), R0
	FMOVD x+32(FP), F0
	MOVD  pathSlot_whole(R1), R2
	FMOVD pathSlot_float(R1), F1
	ADD   R0, R2
	FADDD F0, F1
	MOVD  R2, pathSlot_whole(R1)
	FMOVD F1, pathSlot_float(R1)
	MOVD  ZR, miss+40(FP)
	RET
next:
	ADD  $pathSlot__size, R1
	SUB  $1, R11
	CBNZ R11, way
miss:
	MOVD R8, miss+40(FP)
	RET

TEXT ·walk(SB), NOSPLIT|NOFRAME, $0-33
	MOVD const_offsetGStackTop(g), R8
	MOVD from+0(FP), R9
	SUB  R9, R8, R9 // the first frame
	SUB  $16, R8    // the highest possible frame
	MOVD room+8(FP), R6
	MOVD length+16(FP), R7
	MOVD R9, R0
	MOVD $0, R1
	MOVD $1, R10
frame:
	MOVD  R0, R4
	LDP   (R4), (R0, R3)
	SUB   R9, R4, R2
	ADD   $8, R2
	STP.P (R2, R3), Frame__size(R6)
	ADD   $1, R1
	CBZ   R0, done
	CMP   R7, R1
	BEQ   done
	CMP   R4, R0
	BLS   outside
	CMP   R8, R0
	BLS   frame
outside:
	MOVD $0, R10
done:
	MOVD R1, n+24(FP)
	MOVB R10, ok+32(FP)
	RET
