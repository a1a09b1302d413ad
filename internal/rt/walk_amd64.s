//go:build linux && (amd64 || arm64) && !go1.28 && !purego && !race

#include "go_asm.h"
#include "textflag.h"

// DIFFER leaves 0 in R if frame I of the group at SI is on the stack.
#define DIFFER(I, R) \
	MOVQ (I*Frame__size+Frame_offset)(SI), R \
	MOVQ (BP)(R*1), R                        \
	XORQ (I*Frame__size+Frame_PC)(SI), R

// Having no frame, this sees its caller's in BP. It is never preempted, so the
// P's slots are its own.
TEXT ·AddToPath(SB), NOSPLIT|NOFRAME, $0-48
	MOVQ  (TLS), BX
	MOVQ  const_offsetGStackTop(BX), R8
	SUBQ  BP, R8
	MOVQ  const_offsetGM(BX), BX
	MOVQ  const_offsetMP(BX), BX
	MOVL  const_offsetPID(BX), BX
	CMPL  BX, $const_cachedPs
	JAE   miss
	MOVQ  c+0(FP), AX
	MOVQ  PathCache_perP(AX)(BX*8), BX
	TESTQ BX, BX
	JZ    miss
	MOVQ  key1+8(FP), R9
	MOVQ  key2+16(FP), R10
	LEAQ  (R9)(R10*2), AX
	ADDQ  R8, AX
	MOVQ  $const_setMultiplier, CX
	IMULQ CX, AX
	SHRQ  $(64-const_setBits), AX
	IMULQ $const_setSize, AX
	ADDQ  AX, BX
	MOVL  $const_ways, R11
way:
	CMPQ R8, pathSlot_depth(BX)
	JNE  next
	CMPQ R9, pathSlot_key1(BX)
	JNE  next
	CMPQ R10, pathSlot_key2(BX)
	JNE  next
	MOVQ pathSlot_frames(BX), SI
	MOVQ pathSlot_groups(BX), DI
group:
	DIFFER(0, AX)
	DIFFER(1, CX)
	DIFFER(2, DX)
	DIFFER(3, R12)
	ORQ   CX, AX
	ORQ   R12, DX
	ORQ   DX, AX
	JNZ   next
	ADDQ  $(const_framesPerGroup*Frame__size), SI
	DECQ  DI
	JNZ   group
	MOVQ  n+24(FP), AX
	MOVSD x+32(FP), X0
	ADDQ  pathSlot_whole(BX), AX
	ADDSD pathSlot_float(BX), X0
	MOVQ  AX, pathSlot_whole(BX)
	MOVSD X0, pathSlot_float(BX)
	MOVQ  $0, miss+40(FP)
	RET
next:
	ADDQ $pathSlot__size, BX
	DECL R11
	JNZ  way
miss:
	MOVQ R8, miss+40(FP)
	RET

TEXT ·walk(SB), NOSPLIT|NOFRAME, $0-33
	MOVQ (TLS), BX
	MOVQ const_offsetGStackTop(BX), R8
	MOVQ R8, R9
	SUBQ from+0(FP), R9 // the first frame
	SUBQ $16, R8        // the highest possible frame
	MOVQ room+8(FP), DI
	MOVQ R9, AX
	XORL CX, CX
	MOVB $1, ok+32(FP)
frame:
	MOVQ  8(AX), DX
	MOVQ  DX, Frame_PC(DI)
	LEAQ  8(AX), DX
	SUBQ  R9, DX
	MOVQ  DX, Frame_offset(DI)
	ADDQ  $Frame__size, DI
	INCQ  CX
	MOVQ  AX, DX
	MOVQ  (AX), AX
	TESTQ AX, AX
	JZ    done
	CMPQ  CX, length+16(FP)
	JEQ   done
	CMPQ  AX, DX
	JLS   outside
	CMPQ  AX, R8
	JLS   frame
outside:
	MOVB $0, ok+32(FP)
done:
	MOVQ CX, n+24(FP)
	RET
