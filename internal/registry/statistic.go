package registry

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ParseStatistic parses the suffix of a name, in upper case without its colon. It may be empty.
func ParseStatistic(text string) (Statistic, error) {
	switch text {
	case "":
		return Statistic{}, nil
	case "CNT":
		return Statistic{Kind: StatCount}, nil
	case "SUM":
		return Statistic{Kind: StatSum}, nil
	}
	if quarter := slices.Index([]string{"MIN", "Q1", "MED", "Q3", "MAX"}, text); quarter >= 0 {
		return Statistic{Kind: StatQuantile, Quantile: float64(quarter) / 4}, nil
	}
	digits, isPercentile := strings.CutPrefix(text, "P")
	percent, err := strconv.ParseFloat(digits, 64)
	if !isPercentile || err != nil || strings.Trim(digits, "0123456789.") != "" || !(0 <= percent && percent <= 100) {
		return Statistic{}, fmt.Errorf(":%.40s is not one of :CNT :SUM :MIN :Q1 :MED :Q3 :MAX, or :P0 to :P100", text)
	}
	return Statistic{Kind: StatQuantile, Quantile: percent / 100}, nil
}
